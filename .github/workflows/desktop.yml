name: Desktop

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  desktop:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      FANOUT_TEST_HOST: electron
      CSC_IDENTITY_AUTO_DISCOVERY: 'false'
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
          cache: npm
      - run: npm ci
      - run: npx install-electron
      - name: Install a virtual display, and the libraries that Electron loads
        if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y xvfb xauth libgtk-3-0t64 libnss3 libgbm1 libasound2t64
      - name: Keep line endings as the tests write them
        if: runner.os == 'Windows'
        run: git config --system core.autocrlf false
      - name: Playwright in Electron, on a virtual display
        if: runner.os == 'Linux'
        run: xvfb-run --auto-servernum npm run e2e
      - name: Playwright in Electron
        if: runner.os != 'Linux'
        run: npm run e2e
      - name: Build the installers
        if: ${{ !cancelled() }}
        run: npm run package
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: fanout-${{ runner.os }}
          path: |
            release/fanout-*
            test-results
