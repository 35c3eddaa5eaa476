#!/bin/sh
# Tune an adapter for SmolLM2-360M on HotpotQA's train questions. Usage: DATA=FOLDER hotpotqa.sh OUT
set -eu
weebill train hotpotqa --data "$DATA/hotpotqa" --docs "$DATA/hotpotqa/corpus.jsonl.gz" \
    --model HuggingFaceTB/SmolLM2-360M-Instruct --lora 8 --learning-rate 5e-4 --epochs 1 --minutes 90 --out "$1"
