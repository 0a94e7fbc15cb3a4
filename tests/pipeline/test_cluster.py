import threading

import distributed
import psutil
import pytest
import xarray as xr

import sthelix_geo as sx
from sthelix_geo import synthetic
from sthelix_geo._core import progress
from sthelix_geo.commands.cli import main
from tests.support.scenes import assert_same, discs, stack


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def radar(tmp_path_factory):
    return synthetic.radar(tmp_path_factory.mktemp("radar"), 60, cells=25)[0].parent


def test_two_workers_give_exactly_the_local_result(cluster, radar, monkeypatch):
    local = sx.build(radar, threshold=10, aoi="420000,3820000,640000,4040000")
    monkeypatch.chdir(radar.parent)
    monkeypatch.setattr("sthelix_geo.io.rasters.pixels.Frame.read", None)  # only the workers read frames
    remote = sx.build(
        radar.name, threshold=10, aoi="420000,3820000,640000,4040000", scheduler=cluster.scheduler_address
    )
    assert_same(local, remote)
    assert remote.record == local.record and remote.meta == local.meta and len(local.events)


def test_a_worker_may_die_in_the_middle(cluster, radar):
    class Killer(progress.Listener):
        killed = None

        def advance(self, label, done, total):
            if label == "Tracking frames" and done == 20:
                self.killed = psutil.Process(next(iter(cluster.workers.values())).pid)
                self.killed.kill()

    with progress.reporting_to(killer := Killer()):
        remote = sx.build(radar, threshold=10, scheduler=cluster.scheduler_address)
    assert not psutil.wait_procs([killer.killed], 10)[1]
    assert_same(sx.build(radar, threshold=10), remote)


def test_outlines_and_netcdf_go_through_a_client(cluster, tmp_path):
    frames = stack([discs((20 + 4 * i, 48, 9), (100 - 4 * i, 55, 7)) for i in range(16)])
    frames.to_netcdf(tmp_path / "rain.nc")
    with (
        distributed.Client(cluster, set_as_default=False) as client,
        xr.open_dataarray(tmp_path / "rain.nc", chunks={"time": 1}) as lazy,
    ):
        assert_same(sx.build(synthetic.scene()), sx.build(synthetic.scene(), scheduler=client))
        for source in (tmp_path / "rain.nc", lazy):
            assert_same(sx.build(frames, threshold=25), sx.build(source, threshold=25, scheduler=client))


def test_a_lazy_array_is_read_a_frame_at_a_time():
    frames, sizes, lock = stack([discs((20 + 4 * i, 48, 9)) for i in range(12)]), [], threading.Lock()

    def watched(block):
        with lock:
            sizes.append(block.size)
        return block

    lazy = frames.chunk(time=1)
    lazy = lazy.copy(data=lazy.data.map_blocks(watched, meta=lazy.data._meta))

    class Watcher(progress.Listener):
        def advance(self, label, done, total):
            assert label != "Tracking frames" or len(sizes) <= done + 1

    with progress.reporting_to(Watcher()):
        helixes = sx.build(lazy, threshold=25, threads=1)
    assert sizes == [100 * 160] * 12 and helixes.spines.n_obs.tolist() == [12]


def test_a_workers_refusal_reaches_the_user(cluster, tmp_path):
    paths = synthetic.radar(tmp_path, 4)
    paths[2].write_bytes(paths[2].read_bytes()[:900])
    with pytest.raises(sx.InputError, match=paths[2].name):
        sx.build(tmp_path, threshold=10, scheduler=cluster.scheduler_address)


def test_a_local_cluster_listens_on_loopback_only_and_is_gone_afterwards(radar, tmp_path):
    def listening():
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        return {c.laddr for p in processes for c in p.net_connections() if c.status == psutil.CONN_LISTEN}

    class Watcher(progress.Listener):
        def advance(self, label, done, total):
            if label == "Tracking frames" and done == 1:
                opened.update(listening() - before)

    before, opened = listening(), set()
    with progress.reporting_to(Watcher()):
        remote = sx.build(radar, threshold=10, scheduler="local", threads=2)
    assert {address.ip for address in opened} == {"127.0.0.1"} and not opened & listening()
    assert_same(sx.build(radar, threshold=10), remote)


def test_an_address_that_is_none_is_refused(radar, tmp_path, capsys):
    assert main(["build", str(radar), "--threshold=10", "--scheduler=nonsense://", "-o", str(tmp_path / "o.gpkg")]) == 2
    assert "--scheduler nonsense://" in capsys.readouterr().err
