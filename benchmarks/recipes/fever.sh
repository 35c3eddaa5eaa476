#!/bin/sh
# Tune SmolLM2-135M on FEVER's train claims. Usage: DATA=FOLDER fever.sh OUT
set -eu
weebill train fever --data "$DATA/fever" --docs "$DATA/fever/corpus.jsonl.gz" --docs "$DATA/hotpotqa/corpus.jsonl.gz" \
    --learning-rate 1.5e-4 --epochs 1 --minutes 45 --out "$1"
