"""A daemon on paper: it holds whole ads and settings, and answers the bindings' reads from them."""

import itertools
import time

import classad2
import htcondor2


class Hang(BaseException):
    """The call would never return."""


def expression(text):
    return classad2.parseOne(f"X = {text}\n", classad2.Parser.Old).lookup("X")


def _matching(ads, constraint):
    """The library's own time() would not stand still at a recorded moment."""
    tree = expression(str(constraint or "true").replace("time()", str(int(time.time()))))
    return (ad for ad in ads if tree.eval(ad) is True)


def _projected(ad, projection):
    """As daemons do, it adds the attributes that the named ones refer to."""
    names, found = [name for name in projection or ad if name in ad], classad2.ClassAd()
    for name in names:
        if name not in found:
            found[name] = tree = ad.lookup(name)
            if projection:
                names += [other for other in ad.internalRefs(tree) if other in ad]
    return found


def _select(ads, constraint, projection, limit=-1):
    return [_projected(ad, projection) for ad in itertools.islice(_matching(ads, constraint), _most(limit))]


def _most(limit):
    return None if limit < 0 else limit


def _groups(jobs, projection):
    groups = {}
    for job in jobs:
        ad = _projected(job, projection)
        groups.setdefault(repr(ad), (ad, []))[1].append((job["ClusterId"], job["ProcId"]))
    for number, (ad, ids) in enumerate(groups.values()):
        named = [f"{cluster}.{proc}" for cluster, proc in sorted(ids)]
        named = named if len(named) <= 2 else [named[0], "...", named[-1]]
        ad.update({"Id": number, "JobCount": len(ids), "JobIds": " ".join(named)})
        yield ad


class PaperDaemon:
    """`state` is up, down, frozen or refusing. `ads` are those that it gives as a collector, by their AdType.

    `pings` has for each level of permission the `reply`, or the `log` in which the library tells of the refusal.
    """

    def __init__(self):
        self.state, self.error = "up", "Failed to connect"
        self.ads, self.queue, self.settings, self.pings, self.matches = {}, {}, {}, {}, {}
        self.clusters, self.finished, self.epochs, self.users, self.priorities = [], [], [], [], []
        self.listed_settings = None

    def answering(self):
        if self.state == "frozen":
            raise Hang
        if self.state != "up":
            raise htcondor2.HTCondorException(self.error)
        return self

    def setting(self, name):
        return {key.upper(): value for key, value in self.answering().settings.items()}.get(name.upper(), "Not defined")

    def advertised(self, ad_type=htcondor2.AdType.Any, constraint=None, projection=None):
        """Collector.query"""
        ads = self.answering().ads
        kinds = ads if ad_type == htcondor2.AdType.Any else [ad_type.name]
        return _select([ad for kind in kinds for ad in ads.get(kind, [])], constraint, projection)

    # From here on, the calls of htcondor2.Schedd

    def query(self, constraint="true", projection=(), limit=-1, opts=None):
        jobs = self.answering().queue.values()
        if opts == htcondor2.QueryOpt.SummaryOnly:
            return [{"Jobs": len(list(_matching(jobs, constraint)))}]
        if opts == htcondor2.QueryOpt.GroupBy:
            # The schedd tests the constraint on the jobs, and then again on their groups.
            ads = list(_matching(_groups(_matching(jobs, constraint), projection), constraint))
        else:
            clusters = self.clusters if opts == htcondor2.QueryOpt.IncludeClusterAd else []
            ads = _select([*clusters, *jobs], constraint, projection, limit)
        for ad in ads:
            ad["ServerTime"] = int(time.time())
        return ads

    def history(self, constraint=None, projection=(), match=-1, since=None):
        return self._scan(self.finished, constraint, projection, match, since)

    def jobEpochHistory(self, constraint=None, projection=(), match=-1, since=None):
        return self._scan(self.epochs, constraint, projection, match, since)

    def queryUserAds(self, constraint=None, projection=()):
        return _select(self.answering().users, constraint, projection)

    def _scan(self, records, constraint, projection, match, since):
        cap = self.setting("HISTORY_HELPER_MAX_HISTORY")
        newest_first = records[::-1][: int(cap) if cap.isdigit() else None]
        scanned = itertools.takewhile(lambda ad: not since or since.eval(ad) is not True, newest_first)
        return _select(scanned, constraint, projection, match)
