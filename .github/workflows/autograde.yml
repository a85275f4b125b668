# Grades src/mr of a pull request, with the grader of the commit that it is based on.
# A pull request can change this file, so the score is feedback, and never the grade.
name: Autograde

on:
  pull_request:
    # Classroom 50 keeps a pull request open against this branch, and grades each push itself.
    branches-ignore: [feedback]
    paths: ['src/mr/**']

permissions:
  contents: read

jobs:
  grade:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: Go back to the base, install the packages, and allow the sandbox
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          git switch --detach "$BASE"
          .ci/install-packages lab
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Grade
        env:
          HEAD: ${{ github.event.pull_request.head.sha }}
        run: main/mrlab autograde github "$HEAD"
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: timeline
          path: build/report/index.html
          if-no-files-found: ignore
