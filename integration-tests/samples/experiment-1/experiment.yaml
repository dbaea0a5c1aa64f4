command: [sh, train.sh, "{rate}", "{bias}"]
space:
  rate: {grid: [1e-3, .5, 3.10]}
  bias: True
minimize: loss
trials: 2
max_concurrent: 1
directory: stored
