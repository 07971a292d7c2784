#!/bin/sh
# Brings every catalogue here up to date with the templates. A new message arrives with an empty translation.
set -e
cd "$(dirname "$0")/.."
messages=$(mktemp)
trap 'rm "$messages"' EXIT
pybabel -q extract -F locales/babel.cfg --add-location=file -c Translators: --project regreport -o "$messages" .
for catalogue in locales/*.po; do
  pybabel -q update -i "$messages" -o "$catalogue" -l "$(basename "$catalogue" .po)" \
    --no-fuzzy-matching --ignore-obsolete --ignore-pot-creation-date --no-wrap
done
