#!/bin/sh
# Stands first on the PATH of a script that may replace NODE_OPTIONS. It puts profhint's hook back
# there, and starts the Node that the script meant.
own=${0%/*}
rest=":$PATH:"
while [ "${rest#*":$own:"}" != "$rest" ]; do
  rest="${rest%%":$own:"*}:${rest#*":$own:"}"
done
rest=${rest#:}
PATH=${rest%:}
case "$NODE_OPTIONS $*" in
*profhint.cjs* | *-permission*) ;;
*) export NODE_OPTIONS="--require \"${own%/*}/profhint.cjs\"${NODE_OPTIONS:+ $NODE_OPTIONS}" ;;
esac
exec node "$@"
