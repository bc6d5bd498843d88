module.exports = {
  spec: ['test/**/*.test.js'],
  timeout: 120_000,
  slow: 5000,
  // The ROS tests share one workspace, and run in real time.
  parallel: !process.env.AMENT_PREFIX_PATH,
  // Many tests start threads and processes of their own.
  jobs: Math.min(4, require('node:os').availableParallelism()),
};
