# Words for recipts.

shout() {
    echo $1 | tr '[:lower:]' '[:upper:]'
}
