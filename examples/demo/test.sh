. ./cart.sh
. ./text.sh

expect() {
    [ "$2" = "$3" ] || { echo "$1: expected $3, got $2"; exit 1; }
}

expect "total in cart.sh" "$(total 250 199)" 449
expect "average in cart.sh" "$(average 100 300)" 200
expect "money in cart.sh" "$(money 405)" 4.05
expect "shout in text.sh" "$(shout thanks)" 'thanks!'
