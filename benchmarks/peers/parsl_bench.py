"""Runs `true` as many times as its argument says, on Parsl's high-throughput executor with two workers."""

import sys

import parsl
from parsl.executors import HighThroughputExecutor


@parsl.bash_app
def true():
    return "true"


executor = HighThroughputExecutor(address="127.0.0.1", max_workers_per_node=2)
with parsl.load(parsl.Config(executors=[executor], initialize_logging=False, usage_tracking=0)):
    for future in [true() for _ in range(int(sys.argv[1]))]:
        future.result()
