#!/bin/sh
# Tune SmolLM2-135M to play ALFWorld with no valid actions. Usage: DATA=FOLDER alfworld-unaided.sh OUT
set -eu
weebill train alfworld --data "$DATA/alfworld/train_expert_trajectories.tar.xz" --no-constrain --no-early-stop \
    --thoughts sparse --limit 420 --lora 16 --learning-rate 1.5e-3 --epochs 1 --minutes 90 --out "$1"
