# Audits the main branch each night on your team's server, and hands the findings to GitHub's code scanning.
name: Audit

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read
  security-events: write

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22

      - id: muster
        uses: your-org/muster@main # Your copy of Muster, best pinned to a commit
        with:
          server: ${{ vars.MUSTER_URL }}
          token: ${{ secrets.MUSTER_TOKEN }}
          workflow: review-pull-request
          args: '{"files": ["src/**"]}'
          ref: origin/${{ github.ref_name }}
          access: read
          sarif-file: muster.sarif

      # It is skipped after a partial run, whose missing findings GitHub would call fixed.
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: muster.sarif
