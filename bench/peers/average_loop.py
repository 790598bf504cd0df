"""The apply workload over sorted lines of `user,amount` on stdin."""

import sys


def main() -> None:
    write = sys.stdout.write
    write("user_id,average\n")
    current, average = None, 0.0
    for line in sys.stdin:
        user, amount = line.split(",")
        if user != current:
            if current is not None:
                write(f"{current},{average}\n")
            current, average = user, 0.0
        average = 0.9 * average + 0.1 * float(amount)
    write(f"{current},{average}\n")


main()
