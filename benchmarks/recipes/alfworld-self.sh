#!/bin/sh
# Tune SmolLM2-135M on 12 demonstrations, then on its own train games. Usage: DATA=FOLDER alfworld-self.sh OUT
set -eu
weebill train alfworld --data "$DATA/alfworld/train_expert_trajectories.tar.xz" \
    --limit 12 --thoughts sparse --epochs 10 --minutes 8 --out "${1%/}-twelve"
weebill improve alfworld --data "$DATA/alfworld/train.tar.xz" --model "${1%/}-twelve" \
    --limit 80 --trajectories 1 --holdout 30 --epochs 2 --minutes 10 --rounds 3 --jobs 8 --out "$1"
