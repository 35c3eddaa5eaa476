#!/bin/sh
# Tune SmolLM2-135M on demonstrations of WebShop's train goals. Usage: DATA=FOLDER webshop.sh OUT
set -eu
weebill train webshop --data "$DATA/webshop" --limit 700 --epochs 1 --minutes 45 --out "$1"
