name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ros:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        distro: [humble, jazzy]
        rmw: [cyclonedds, fastrtps]
    container:
      image: ros:${{ matrix.distro }}-ros-base
      # Each ROS test makes a network namespace.
      options: --cap-add SYS_ADMIN --cap-add NET_ADMIN --security-opt apparmor=unconfined
    env:
      RMW_IMPLEMENTATION: rmw_${{ matrix.rmw }}_cpp
      DEBIAN_FRONTEND: noninteractive
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - name: Install the ROS packages
        run: |
          apt-get update
          apt-get install -y iproute2 ros-${{ matrix.distro }}-rmw-${{ matrix.rmw }}-cpp
          rosdep update --rosdistro ${{ matrix.distro }}
          rosdep install -y --from-paths . --ignore-src --rosdistro ${{ matrix.distro }}
      # Ubuntu's own Chromium is a snap, which does not run in a container.
      - name: Install Chromium
        run: |
          npx --yes playwright-core install --with-deps chromium
          echo "CHROMIUM=$(find ~/.cache/ms-playwright -type f -name chrome)" >> "$GITHUB_ENV"
      - run: bash .ci/run
