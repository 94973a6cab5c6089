# A cart is a list of amounts in cents.

total() {
    sum=0
    for cents in "$@"; do
        sum=$((sum + $cents))
    done
    echo "$sum"
}

average() {
    echo $(($(total "$@") / $#))
}

money() {
    printf '%d.%02d\n' $(($1 / 100)) $(($1 % 100))
}
