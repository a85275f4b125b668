# Grades a class on four machines. Put it in .github/workflows of a PRIVATE copy of the kit that has
# the students' work in submissions/.
name: Grade the class

on: workflow_dispatch

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - run: make setup && sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Grade, with workflow commands off, since students' file names are printed
        run: |
          echo "::stop-commands::$(openssl rand -hex 16)"
          main/mrlab grade-class submissions --out out --shard ${{ matrix.index }}/4 --seed ${{ github.run_number }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: shard-${{ matrix.index }}
          path: out

  merge:
    needs: shard
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: shards
      - run: make setup && main/mrlab merge shards/* --out results
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: results
          path: results
