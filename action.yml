name: objtag
description: Check and fuzz a decoder of Apple's tagged pointers, and post the report as the job's summary

inputs:
  adapter:
    description: The adapter's command and arguments. It is split at whitespace, and is not passed to a shell
    required: true
  known-failures:
    description: The known-failures file. By default known-failures.toml, if there is one
    default: ""
  suite-version:
    description: The suite version. Pinning it keeps a later objtag from adding cases
    default: "4"
  cases:
    description: The number of cases for fuzz
    default: "100000"
  seed:
    description: The seed for fuzz
    default: "1"
  working-directory:
    description: The directory in which the adapter runs and the reports are written
    default: .
  package:
    description: What pip installs, such as a wheel. By default this action's own source, which it compiles
    default: ""

runs:
  using: composite
  steps:
    - name: Install objtag
      shell: bash
      env:
        PACKAGE: ${{ inputs.package }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/install"
    - name: Check and fuzz
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ADAPTER: ${{ inputs.adapter }}
        KNOWN_FAILURES: ${{ inputs.known-failures }}
        SUITE_VERSION: ${{ inputs.suite-version }}
        CASES: ${{ inputs.cases }}
        SEED: ${{ inputs.seed }}
      run: bash "$GITHUB_ACTION_PATH/.github/action/job"
