"""A toy trainer for the tutorials. It fits a line by stochastic gradient descent, and needs no GPU and no packages."""
import argparse
import math
import random
import sys
import time

parser = argparse.ArgumentParser()
parser.add_argument("--lr", type=float, required=True)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--epochs", type=int, default=20)
args = parser.parse_args()

random.seed(args.seed)
points = [(x, 3 * x + 1 + random.gauss(0, 0.1)) for x in (random.uniform(-2, 2) for _ in range(50))]
weight = bias = 0.0

for epoch in range(1, args.epochs + 1):
    random.shuffle(points)
    for x, y in points:
        error = weight * x + bias - y
        weight -= args.lr * error * x
        bias -= args.lr * error
    errors = [weight * x + bias - y for x, y in points]
    loss = sum(error * error for error in errors) / len(errors)
    if not math.isfinite(loss) or loss > 1e6:
        sys.exit(f"Error: the loss diverged in epoch {epoch}")
    print(f"epoch {epoch}/{args.epochs} loss={loss:.5f}")
    time.sleep(0.1)  # This leaves time to watch the job.
