# Words for recipts.

shout() {
    echo $1!
}
