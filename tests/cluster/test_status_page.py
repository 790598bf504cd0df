"""The status page, in a real browser."""

import ctypes
import fcntl
import os
import signal
import socket
import struct
from pathlib import Path

import pytest
from selenium.webdriver import Keys

from tests.harness.browser import start_browser
from tests.harness.network import get_address, reserve_port
from tests.harness.sandbox import FARO, FAULTY, wait_until
from tests.harness.streaming import build_streaming_command

MARKUP = "<img src=x onerror=\"document.title='hit'\"><b>bold"
HTTP = "--http", "127.0.0.1:0"


@pytest.fixture
def browser(tmp_path):
    with start_browser(tmp_path) as browser:
        yield browser


@pytest.fixture
def own_network():
    """Has only loopback, so that 0.0.0.0 is open to nobody else. Name it first."""
    clone_newnet, set_flags, up = 0x40000000, 0x8914, 1
    libc = ctypes.CDLL(None)
    with open("/proc/thread-self/ns/net") as outer:
        if libc.unshare(clone_newnet) != 0:
            pytest.skip("needs root, for a network namespace")
        try:
            with socket.socket() as handle:
                fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))
            yield
        finally:
            assert libc.setns(outer.fileno(), clone_newnet) == 0


def check_layout(browser, name):
    """In both schemes and widths. $SCREENSHOTS names a directory that gets a picture of each."""
    url, backgrounds = browser.driver.current_url, set()
    for width, scheme in (360, "dark"), (1200, "light"):
        browser.open(url, width, scheme)
        wait_until(lambda: browser.get_texts("section:not([hidden])"))
        assert browser.evaluate("document.documentElement.scrollWidth") <= width
        backgrounds.add(browser.evaluate("getComputedStyle(document.body).backgroundColor"))
        if directory := os.environ.get("SCREENSHOTS"):
            browser.save_screenshot(Path(directory) / f"{name}-{scheme}.png")
    assert len(backgrounds) == 2


def are_logs_scrolled_to_end(browser):
    return browser.evaluate("""[...document.querySelectorAll('pre')].every((log) => {
        const text = document.createRange();
        text.selectNodeContents(log);
        const [inner, outer] = [text, log].map((each) => each.getBoundingClientRect());
        return inner.top < outer.top && inner.bottom <= outer.bottom;
      })""")


def test_running_finished_and_failed_jobs(faro, cluster, sort_job, browser):
    cluster.start(*HTTP)
    finished = sort_job.submit(reducers=3)
    sort_job.check()
    faro.write(MARKUP, FAULTY.read_bytes()).chmod(0o755)
    log = "line\n" * 50 + MARKUP
    sort_job.submit("--in-map", f"cry {log}", job=f"./{MARKUP}", output="failed", maps=1)
    sort_job.wait_for_failure()
    blocked = faro.add_hook("map-start", when=lambda blocked: blocked.detail == "3")
    sort_job.submit(output="running")

    browser.open(cluster.get_session_url())
    wait_until(
        lambda: (
            "map 3/4" in browser.get_text()
            and "KiB used" in browser.get_text().replace("MiB", "KiB")
        )
    )
    assert browser.get_texts(".badge") == ["active", "active", "running", "failed", "succeeded"]
    assert sorted(browser.get_texts(".workers .meter")) == ["0/1 busy", "1/1 busy"]
    check_layout(browser, "cluster")
    browser.evaluate("document.querySelector('td a').focus()")
    blocked.close()
    wait_until(lambda: browser.get_texts(".badge").count("succeeded") == 2)
    assert browser.evaluate("document.activeElement.tagName") == "A"

    assert not browser.get_texts("main img, main b")
    browser.click("a", MARKUP)
    wait_until(lambda: browser.get_texts("article pre") == [log + "\n"] * 4)
    assert are_logs_scrolled_to_end(browser)
    assert (
        browser.get_texts("h1") == [f"{MARKUP} failed"] and MARKUP in browser.get_texts(".error")[0]
    )
    assert browser.get_texts(".legend span") == ["4 failed", "3 ran again"]
    assert len(browser.get_texts("path.failed")) == 2
    numbers = [title.split(", ")[-2] for title in browser.get_texts("article h3")]
    assert numbers == [f"attempt {number}" for number in (1, 2, 3, 4)]
    assert not browser.get_texts("main img, main b") and browser.driver.title != "hit"
    check_layout(browser, "failed")

    browser.open(f"{cluster.get_session_url()}#{finished}")
    wait_until(lambda: "map_input_records\n2,000" in browser.get_text())
    assert browser.get_texts(".legend span") == ["4 map", "3 reduce"]
    assert (
        browser.evaluate("document.querySelector('.partitions path').getAttribute('d')").count("M")
        == 3
    )
    browser.hover_over(".partitions svg")
    assert browser.get_texts(".partitions output")[0].startswith("Part 1 has")
    check_layout(browser, "finished")
    assert browser.get_console_errors() == []

    browser.open(f"{cluster.get_session_url()}#job-0")
    wait_until(lambda: browser.get_texts("h1") == ["No such job"])
    assert 'there is no job "job-0"' in browser.get_text() and browser.get_texts("#trouble") == [""]


def test_speculative_attempt_and_silent_worker(faro, cluster, sort_job, browser):
    cluster.start(*HTTP, "--speculate-after", "100ms", "--worker-timeout", "10m")
    faro.add_hook("map-start", limit=1)
    job = sort_job.submit()
    sort_job.check()
    browser.open(f"{cluster.get_session_url()}#{job}")
    wait_until(lambda: browser.get_texts("path.speculative") and browser.get_texts("path.unneeded"))

    browser.click("a", "Faro")
    cluster.workers[0].send_signal(signal.SIGSTOP)
    wait_until(lambda: "silent" in browser.get_texts(".badge"))
    cluster.workers[0].send_signal(signal.SIGCONT)
    cluster.coordinator.stop()
    wait_until(lambda: "does not answer" in browser.get_text())


def test_ten_thousand_tasks_make_few_elements(faro, cluster, sort_job, browser):
    """The job is real, and its timeline is repeated on the way to the page."""
    cluster.start(*HTTP)
    job = sort_job.submit(reducers=4)
    sort_job.check()
    browser.edit_json("""(job) => {
          if (!job.timeline) return job;
          job.timeline = Array.from({length: 10000}, (_, n) => ({
            ...job.timeline[n % 8], attempt: n, start: n / 100, end: n / 100 + 0.3}));
          return {...job, seconds: 101, partition_bytes: job.timeline.map((_, n) => n)};
        }""")
    browser.open(f"{cluster.get_session_url()}#{job}")
    wait_until(lambda: "The largest is part 9999" in browser.get_text())
    assert browser.get_texts(".legend span") == ["5,000 map", "5,000 reduce"]
    assert len(browser.get_texts("*")) < 300
    check_layout(browser, "large")


def test_a_lost_worker_stays_and_what_ran_again_is_marked(faro, cluster, sort_job, browser):
    cluster.start(*HTTP, "--reconnect-timeout", "100ms", "--speculate-after", "0s", workers=1)
    faro.add_hook("fetch")
    blocked = faro.add_hook("map-start", when=lambda blocked: blocked.detail == "2", limit=1)
    job = sort_job.submit()
    blocked.next()
    cluster.wait_for_tasks(job, "maps", 2)
    # The second joins only once the first has two maps done and a third in hand.
    first = cluster.workers[0]
    last = faro.add_hook("map-done", when=lambda blocked: blocked.pid != first.pid)
    second = cluster.add_worker()
    last.next()
    cluster.destroy_worker(first)
    browser.open(cluster.get_session_url())
    wait_until(lambda: browser.get_texts(".workers .badge") == ["active", "lost"])
    faro.release_hooks()
    sort_job.check()

    browser.click("a", "secondary-sort")
    wait_until(
        lambda: (
            browser.get_texts("h1") == ["secondary-sort succeeded"] and browser.get_texts("article")
        )
    )
    legend = browser.get_texts(".legend span")
    assert {"4 map", "2 done, then discarded"} < set(legend)
    assert legend[-1] in ("3 ran again", "4 ran again")  # The reducer may have begun to fetch.
    assert browser.get_texts(".lanes .badge") == ["lost"]
    stages = browser.get_rows(".stages")
    assert stages[0][-1] == "7 (1 lost, 2 discarded)"
    lost = sum("1 lost" in stage[-1] for stage in stages)
    assert browser.get_texts("article .badge") == ["lost"] * lost
    browser.hover_over("path.discarded")
    assert "attempt 1: done, then discarded" in browser.get_texts(".timeline output")[0]
    check_layout(browser, "lost")

    cluster.destroy_worker(second)
    browser.click("a", "Faro")
    wait_until(lambda: browser.get_texts(".workers .badge") == ["lost", "lost"])
    assert "No worker is connected" in browser.get_text()


def test_a_hot_key_is_highlighted_while_its_reducer_is_slow_or_fails(
    faro, cluster, sort_job, browser
):
    """The hot key is the last of part 1, so that is where its reducer misbehaves."""
    cluster.start(*HTTP, "--speculate-after", "0s", workers=1, slots=8)
    faro.write("in", "".join(f"{101 if n % 5 < 2 else n // 5 % 100} {n}\n" for n in range(2000)))
    reducers = faro.add_hook("reduce-start", limit=7)
    slow = sort_job.submit("--in-reduce", "hang", job=FAULTY, reducers=4)
    blocked = {each.detail: each for each in (reducers.next() for _ in range(4))}
    browser.open(f"{cluster.get_session_url()}#{slow}")
    wait_until(lambda: browser.get_texts("path.hot") and len(browser.get_rows(".tasks")) == 4)
    assert (
        "The largest is part 1," in browser.get_text()
        and "2.2 times the mean" in browser.get_text()
    )
    assert "largest group" not in browser.get_text()

    blocked["1"].release()
    named = 'The largest group read so far is the key "101", with 800 records.'
    wait_until(lambda: named in browser.get_text())
    (task,) = (row for row in browser.get_rows(".tasks") if row[0] == "reduce 1, attempt 1")
    assert task[3].startswith("100% of") and task[4] == '"101"\n800 records read'
    bars = browser.evaluate(
        "[...document.querySelectorAll('.stages progress')].map(b => b.position)"
    )
    assert browser.get_rows(".stages")[1][1] == "0/4" and bars[2] == 0 and 0.5 < bars[3] < 0.6
    check_layout(browser, "hot")

    reducers.when = lambda blocked: blocked.detail != "1"
    failed = sort_job.submit("--in-reduce", "throw", job=FAULTY, reducers=4, output="failed")
    sort_job.wait_for_failure()
    faro.run("cancel", slow)
    browser.open(f"{cluster.get_session_url()}#{failed}")
    wait_until(lambda: len(browser.get_texts("article")) == 4)
    assert browser.get_texts("path.hot") and "The largest is part 1," in browser.get_text()
    assert (
        named in browser.get_text() and 'Its last key was "101".' in browser.get_texts("article")[0]
    )


def test_a_frozen_coordinator_is_announced_and_a_restart_keeps_the_times(faro, cluster, browser):
    with reserve_port() as port:
        cluster.start("--http", get_address(port), "--worker-timeout", "10m", workers=1)
        faro.write("in", "a\n")
        blocked = faro.add_hook("reduce-start")
        reducer = faro.write("reduce.sh", "echo reporter:status:halfway >&2; exec sleep 600")
        job = cluster.submit(
            *build_streaming_command("-reducer", f"sh {reducer}", "-numReduceTasks", 1)
        )
        blocked.next()
        browser.open(f"{cluster.get_session_url()}#{job}", width=360)
        wait_until(lambda: browser.get_rows(".tasks"))
        maps, below = browser.get_rows(".stages")[0], browser.get_bounding_box(".timeline")["top"]
        blocked.close()
        wait_until(lambda: browser.get_rows(".tasks")[0][-1] == "halfway")
        assert browser.get_bounding_box(".timeline")["top"] == below

        browser.evaluate("scrollTo(0, document.body.offsetHeight)")
        cluster.coordinator.send_signal(signal.SIGSTOP)
        try:
            wait_until(
                lambda: "does not answer. This is how it was at" in browser.get_texts("#trouble")[0]
            )
            warning = browser.get_bounding_box("#trouble")
            assert browser.evaluate("scrollY") > 100 and 0 <= warning["top"] < 100
            assert (
                browser.evaluate("getComputedStyle(document.querySelector('main')).opacity") < "1"
            )
            check_layout(browser, "frozen")
        finally:
            cluster.coordinator.kill()
            cluster.start_coordinator()
        wait_until(
            lambda: browser.get_texts("#trouble") == [""] and not browser.get_texts(".stale")
        )
        assert browser.get_rows(".stages")[0] == maps
        faro.run("cancel", job)
        wait_until(lambda: not faro.list_processes("sleep"))


def test_one_job_among_two_hundred(faro, cluster, sort_job, browser):
    """Three jobs are real, and the first is repeated on the way to the page."""
    cluster.start(*HTTP, workers=1)
    first = sort_job.submit(maps=1)
    sort_job.check()
    blocked = faro.add_hook("map-start")
    second = sort_job.submit("--name", "Nightly", maps=1, output="second")
    browser.edit_json("""(jobs) => !jobs[0]?.stages ? jobs : [
        jobs[0],
        ...Array.from({length: 198}, (_, n) => ({...jobs[0], id: `copy-${n}`, output: '/copy'})),
        ...jobs.slice(1)]""")
    browser.open(cluster.get_session_url())
    wait_until(lambda: "51 of 200 jobs" in browser.get_text())
    assert (
        browser.get_bounding_box(".workers")["bottom"]
        < browser.get_bounding_box(".jobs")["top"]
        < 900
    )
    top = browser.get_rows(".jobs")[0]
    assert top[3].startswith("in\n") and top[4] == str(faro / "second")

    focused = "document.activeElement.hash"
    browser.evaluate("document.querySelector('td a').focus()")
    sort_job.submit(maps=1, output="third")
    wait_until(lambda: "52 of 201 jobs" in browser.get_text())
    assert "waiting for a slot" in browser.get_rows(".jobs")[0][2]
    assert browser.evaluate(focused) == f"#{second}"

    browser.send_keys("input", "nIGHT second")
    assert browser.get_texts(".jobs a") == ["Nightly"]
    browser.send_keys("select", "succeeded")
    assert "No job matches" in browser.get_text()
    browser.send_keys("input", Keys.BACKSPACE * 12 + "secondary")
    browser.click("button", "Show older jobs")
    assert "199 of 201 jobs" in browser.get_text()
    link = f"a[href='#{first}']"
    browser.evaluate("document.querySelector(arguments[0]).focus()", link)
    position = browser.get_bounding_box(link)
    browser.send_keys(link, Keys.ENTER)
    wait_until(lambda: browser.get_texts("h1") == ["secondary-sort succeeded"])
    assert browser.evaluate("scrollY") == 0
    browser.driver.back()
    wait_until(lambda: "199 of 201 jobs" in browser.get_text())
    assert browser.get_bounding_box(link) == position and browser.evaluate(focused) == f"#{first}"
    assert browser.evaluate("document.querySelector('input').value") == "secondary"

    # A row that overtakes another is moved, which would cost it the focus.
    browser.open(cluster.get_session_url())
    wait_until(lambda: "52 of 201 jobs" in browser.get_text())
    browser.evaluate("document.querySelectorAll('td a')[1].focus()")
    faro.run("cancel", sort_job.id)
    wait_until(lambda: browser.get_texts(".jobs .badge")[:2] == ["running", "cancelled"])
    assert browser.evaluate(focused) == f"#{second}"
    blocked.close()
    cluster.wait(second)


def test_over_https_with_the_token_and_its_hints_work_as_typed(own_network, faro, cluster, browser):
    faro.run("credentials")
    port = cluster.address.rpartition(":")[2]
    cluster.address = f"0.0.0.0:{port}"
    cluster.start("--http", "0.0.0.0:0", workers=0)
    token = (faro.root / "config/faro/token").read_text().strip()
    browser.accept_any_certificate()
    assert cluster.page.startswith("https://0.0.0.0:")
    browser.open(cluster.page.replace("0.0.0.0", "anyone:guess@127.0.0.1"))
    assert not browser.get_texts("main")
    browser.get_console_errors()

    browser.open(cluster.page.replace("0.0.0.0", f"anyone:{token}@127.0.0.1"))
    join, submit = wait_until(lambda: browser.get_texts(".hint"))
    assert join == f"faro worker --coordinator 127.0.0.1:{port}"
    check_layout(browser, "empty")
    env = faro.env | {"PATH": f"{FARO.parent}:{faro.env['PATH']}"}
    del env["FARO_COORDINATOR"]
    worker = faro.spawn("sh", "-c", f"exec {join}", env=env)
    assert b"5\t0\n" in faro.wait_for_exit(faro.spawn("sh", "-c", submit, env=env)).stdout
    wait_until(lambda: browser.get_texts(".badge") == ["active", "succeeded"])
    browser.click("a", "secondary-sort")
    wait_until(lambda: "map_input_records\n5" in browser.get_text())
    assert browser.get_console_errors() == []
    worker.send_signal(signal.SIGINT)
    faro.wait_for_exit(worker)


def test_login_opens_the_page_with_no_secret_in_a_command_line_or_cookie(faro, cluster, browser):
    cluster.start(*HTTP, workers=1)
    faro.write("bin/xdg-open", '#!/bin/sh\necho "$@"').chmod(0o755)
    faro.env["PATH"] = f"{faro / 'bin'}:{faro.env['PATH']}"
    redirect_file = Path(faro.run("login", cluster.page).stdout.decode().strip())
    assert redirect_file == faro.root / "state/faro-login.html"
    assert redirect_file.stat().st_mode & 0o777 == 0o600
    token = (faro.root / "config/faro/token").read_text().strip()
    assert token not in redirect_file.read_text() + cluster.coordinator.read_log()

    browser.open(redirect_file.as_uri())
    wait_until(lambda: browser.get_texts(".badge") == ["active"])
    assert browser.driver.get_cookies() == []
    browser.click("a", "JSON")
    wait_until(lambda: browser.get_text().startswith("[]"))
