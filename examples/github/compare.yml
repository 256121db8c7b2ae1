# Asks whether a pull request made a workflow less reliable, on fresh trials of both versions in turns.
name: Reliability

on:
  pull_request:
    paths: ["workflows/**"]

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: reliability-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  compare:
    # Trials run the pull request's commands, so this is never for forks.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22

      - uses: your-org/muster@main # Your copy of Muster, best pinned to a commit
        with:
          command: compare
          workflow: workflows/publish/workflow.md
          max-cost: 10
          comment: true
        env:
          MUSTER_MODEL: ${{ vars.MUSTER_MODEL }}
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
