"""One rank of a job on two nodes. It notes the sum over the ranks, and does another once the file `go` exists."""

import os
import socket
import time

import torch
import torch.distributed as dist


def note_sum(name):
    total = torch.tensor([dist.get_rank() + 1])
    dist.all_reduce(total)
    with open(name, "a") as file:
        file.write(f"rank {dist.get_rank()} on {socket.gethostname()}: {total.item()}\n")


dist.init_process_group("gloo")
note_sum("started")
while not os.path.exists("go"):
    time.sleep(0.1)
note_sum("finished")
dist.destroy_process_group()
