import os

os.environ["JAX_NUM_CPU_DEVICES"] = "2"  # so that there is something to shard over
