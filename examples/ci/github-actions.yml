# Pull requests run what they affect. Each night runs everything, in four shards.
# In place of v1.2.3, write the tag of a release.
name: journeys
on:
  pull_request:
  schedule:
    - cron: "17 3 * * *"

jobs:
  pull-request:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 } # --changed-since needs the base branch
      - uses: journey/journey@v1.2.3
      - run: journey inventory --strict --check
      - run: journey matrix --lane core --changed-since "origin/$GITHUB_BASE_REF"

  nightly:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - uses: journey/journey@v1.2.3
      - run: journey matrix --no-skips --shard "$SHARD/4" --out "shards/$SHARD.json"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shard-${{ matrix.shard }}
          path: shards

  report:
    if: always() && github.event_name == 'schedule'
    needs: nightly
    runs-on: ubuntu-latest
    steps:
      - uses: actions/download-artifact@v4
        with: { path: shards, merge-multiple: true }
      - uses: journey/journey@v1.2.3
        with: { cache: false }
      - run: journey report shards/*.json --junit report.xml --html report.html
      - uses: actions/upload-artifact@v4
        if: always()
        with: { name: report, path: "report.*" }
