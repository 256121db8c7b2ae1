name: Muster
description: Run, measure or compare a Muster workflow, on the runner or on your team's server

inputs:
  workflow:
    description: A script, a workflow.md or its folder, or the name of a saved workflow
    required: true
  command:
    description: run, measure or compare
    default: run
  args:
    description: The script's input. Keep it the same from push to push, so that findings are compared
  ref:
    description: For run and compare, the branch, tag, commit or pull request to work on. The default is the event's pull request
  base:
    description: For compare, the old version. The default is the pull request's base branch
  fail-on:
    description: For run, fail when an open finding is at least this severe (info, low, medium, high or critical)
  incremental:
    description: For run, take earlier answers whose agents would see the same files
    default: "true"
  runs:
    description: For measure and compare, the number of trials
  min-rate:
    description: For measure, fail unless this share of the trials passes
  model:
    description: The model, as provider/model
  access:
    description: What agents may do (read, edit or shell)
  max-cost:
    description: The cost cap, in US dollars
  max-agents:
    description: The cap on agents
  server:
    description: The address of your team's server. Without it, the work is done on the runner
  token:
    description: An API token of that server, with the member role
  project:
    description: The project's folder, or its name on the server
  data-dir:
    description: Muster's data folder on the runner. Keep it between jobs. The default is muster in the runner's temp folder
  sarif-file:
    description: For run, a file to write the findings to as SARIF
  comment:
    description: Keep a comment on the pull request. The job needs the permission to write to pull requests
    default: "false"
  comment-key:
    description: A name for this job's own comment, where several jobs comment on one workflow, as in a matrix
  pull-request:
    description: The number of the pull request. The default is the event's
  github-token:
    description: The token for the comment. Only the step that reports gets it
    default: ${{ github.token }}

outputs:
  id:
    description: The id of the run or measurement
    value: ${{ steps.work.outputs.id }}
  status:
    description: Its status, such as completed or partial
    value: ${{ steps.work.outputs.status }}
  findings:
    description: For run, its findings as JSON with total, new and fixed, or null
    value: ${{ steps.work.outputs.findings }}
  verdict:
    description: For compare, improved, regressed or inconclusive
    value: ${{ steps.work.outputs.verdict }}
  json-file:
    description: A file with all that the command printed under --json
    value: ${{ steps.work.outputs.json-file }}

# Inputs reach the script as variables, and Muster as separate words, so no shell ever reads one as code.
runs:
  using: composite
  steps:
    - name: Do the work
      id: work
      shell: bash
      run: exec node "$GITHUB_ACTION_PATH/server/launcher/action.mjs" work
      env:
        INPUT_WORKFLOW: ${{ inputs.workflow }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_REF: ${{ inputs.ref }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_INCREMENTAL: ${{ inputs.incremental }}
        INPUT_RUNS: ${{ inputs.runs }}
        INPUT_MIN_RATE: ${{ inputs.min-rate }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_ACCESS: ${{ inputs.access }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_MAX_AGENTS: ${{ inputs.max-agents }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_PROJECT: ${{ inputs.project }}
        INPUT_DATA_DIR: ${{ inputs.data-dir }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}

    - name: Report and gate
      shell: bash
      run: exec node "$GITHUB_ACTION_PATH/server/launcher/action.mjs" report
      env:
        INPUT_ID: ${{ steps.work.outputs.id }}
        INPUT_EXIT_STATUS: ${{ steps.work.outputs.exit-status }}
        INPUT_SERVER: ${{ inputs.server }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_DATA_DIR: ${{ inputs.data-dir }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_KEY: ${{ inputs.comment-key }}
        INPUT_PULL_REQUEST: ${{ inputs.pull-request }}
        GITHUB_TOKEN: ${{ inputs.github-token }}
