name: Set up journey
description: Installs journey, keeps its checkpoints from one run to the next, and lets its sandbox work.

inputs:
  version:
    description: The release to install, such as v1.2.3. The default is the tag by which the action is used.
    default: ""
  url:
    description: Where that release's files are, if not on GitHub.
    default: ""
  cache:
    description: Whether to keep checkpoints in the repository's cache.
    default: "true"
  sandbox:
    description: Whether to allow unprivileged user namespaces on the runner, which Ubuntu 24.04 restricts.
    default: "true"

runs:
  using: composite
  steps:
    - name: Install journey
      shell: bash
      env:
        VERSION: ${{ inputs.version || github.action_ref }}
        URL: ${{ inputs.url }}
      run: |
        "$GITHUB_ACTION_PATH/scripts/install" "$VERSION" "$RUNNER_TEMP/journey" "$URL"
        echo "$RUNNER_TEMP/journey" >>"$GITHUB_PATH"

    - name: Restore checkpoints
      if: inputs.cache == 'true'
      uses: actions/cache@v4
      with:
        path: ~/.cache/journey/checkpoints # not its parent, which also holds copies of the worker
        # A cache is saved only under a new key, so each run has its own and starts from the newest.
        key: journey-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_id }}
        restore-keys: |
          journey-${{ runner.os }}-${{ runner.arch }}-${{ github.job }}-${{ strategy.job-index }}-
          journey-${{ runner.os }}-${{ runner.arch }}-

    - name: Use the cache
      if: inputs.cache == 'true'
      shell: bash
      run: |
        mkdir -p ~/.cache/journey/checkpoints
        (cd "$RUNNER_TEMP" && journey gc --cache ~/.cache/journey/checkpoints)
        echo "JOURNEY_CACHE=$HOME/.cache/journey/checkpoints" >>"$GITHUB_ENV"

    - name: Allow the sandbox
      if: inputs.sandbox == 'true' && runner.os == 'Linux'
      shell: bash
      run: |
        if [ "$(sysctl --ignore --values kernel.apparmor_restrict_unprivileged_userns)" = 1 ]; then
          sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0
        fi
