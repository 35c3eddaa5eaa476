#!/bin/sh
# Distil the 1.7B search agent into SmolLM2-360M with no labels, then let it grow its own data. Usage: DATA=FOLDER research.sh OUT
set -eu
TEACHER=HuggingFaceTB/SmolLM2-1.7B-Instruct
weebill improve hotpotqa --data "$DATA/hotpotqa" --docs "$DATA/hotpotqa/corpus.jsonl.gz" --strategy research --no-labels \
    --teacher $TEACHER --ranker $TEACHER --samples 2 --trajectories 1 --limit 40 --holdout 30 --rounds 3 \
    --model HuggingFaceTB/SmolLM2-360M-Instruct --lora 8 --learning-rate 5e-4 --minutes 10 --out "$1"
