from sthelix_geo._core import progress


class Recorder(progress.Listener):
    def __init__(self):
        self.heard = []

    def advance(self, label, done, total):
        self.heard.append(f"{label} {done}/{total}")

    def say(self, text):
        self.heard.append(text)


def test_a_listener_hears_each_step_once_it_is_done_and_nothing_afterwards(capsys):
    recorder = Recorder()
    with progress.reporting_to(recorder):
        for item in progress.steps("ab", "Frames", 2):
            progress.say(item)
    progress.say("later")
    assert recorder.heard == ["Frames 0/2", "a", "Frames 1/2", "b", "Frames 2/2"]
    assert capsys.readouterr().err == "later\n"
