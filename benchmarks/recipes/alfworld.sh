#!/bin/sh
# Tune SmolLM2-135M on ALFWorld's expert episodes. Usage: DATA=FOLDER alfworld.sh OUT
set -eu
weebill train alfworld --data "$DATA/alfworld/train_expert_trajectories.tar.xz" \
    --limit 1500 --epochs 1 --minutes 60 --out "$1"
