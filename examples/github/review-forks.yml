# Reviews pull requests, those from forks too, on your team's server. Nothing of the pull request runs anywhere.
name: Review, with forks

on: pull_request_target

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Give this environment required reviewers, so that a maintainer agrees to each push's cost.
    environment: review
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 22

      # No checkout: the server has the script, and fetches the pull request itself.
      - uses: your-org/muster@main # Your copy of Muster, best pinned to a commit
        with:
          server: ${{ vars.MUSTER_URL }}
          token: ${{ secrets.MUSTER_TOKEN }}
          project: ${{ github.event.repository.name }}
          workflow: review-pull-request
          args: '{"files": ["src/**"]}'
          access: read
          max-cost: 2
          fail-on: high
          comment: true
