# Runs a program as a server and as its client, in two network namespaces. It is run in a new one, which is the client's.
program=$1
INSTRUMENT_LOG=logs/server unshare --net sh -ec '
  until ip link show far >/dev/null 2>&1; do sleep 0.05; done
  ip address add 192.0.2.2/24 dev far
  ip link set far up
  exec "$0" serve 192.0.2.2:7000' "$program" &
server=$!
trap 'kill $server; wait' EXIT
while [ "$(readlink /proc/$server/ns/net)" = "$(readlink /proc/$$/ns/net)" ]; do sleep 0.05; done
ip link add near type veth peer name far netns $server
ip address add 192.0.2.1/24 dev near
ip link set near up
INSTRUMENT_LOG=logs/client "$program" ask 192.0.2.2:7000
