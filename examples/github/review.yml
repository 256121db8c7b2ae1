# Reviews each push to a pull request on the runner. Copy review-pull-request.js to .claude/workflows/ on your main branch.
name: Review

on: pull_request

permissions:
  contents: read
  pull-requests: write

# An older push must not overwrite the comment of a newer one.
concurrency:
  group: review-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  review:
    # A fork gets no secrets, so it has no key for the model.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      # The base, so that the script and the instructions are not the pull request's own.
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22

      - uses: actions/cache/restore@v4
        with:
          path: ${{ runner.temp }}/muster
          key: muster-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: muster-${{ github.event.pull_request.number }}-

      - uses: your-org/muster@main # Your copy of Muster, best pinned to a commit
        with:
          workflow: review-pull-request
          args: '{"base": "origin/${{ github.base_ref }}"}'
          model: ${{ vars.MUSTER_MODEL }}
          max-cost: 5
          fail-on: high
          comment: true
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}

      # Also after a failed gate, since the next push is the one that mends it.
      - uses: actions/cache/save@v4
        if: always()
        with:
          path: ${{ runner.temp }}/muster
          key: muster-${{ github.event.pull_request.number }}-${{ github.run_id }}-${{ github.run_attempt }}
