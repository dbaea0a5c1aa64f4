# troupe tune examples/tune-python/experiment.yaml
command: [python3, train.py, --rate, "{rate}", --hidden, "{hidden}", --decay, "{decay}",
          --optimizer, "{optimizer}", --momentum, "{momentum}"]
space:
  rate: {log_uniform: [1e-4, 1]}
  hidden: {log_integer: [2, 32]}
  decay: {log_uniform: [1e-6, 0.1]}
  optimizer:
    choice: [sgd, adagrad]
    when:
      sgd:
        momentum: {uniform: [0, 0.95]}
minimize: loss
trials: 30
searcher: {type: tpe, seed: 1}
scheduler: {type: asha, max_iterations: 16}
directory: runs/first
