"""A program that reads all that a pool's daemons tell, through the bindings and with none of our own code.

It is given JSON with the `collectors`, the daemons that are `frozen`, and the addresses whose knobs are `known`.
"""

import json
import os
import re
import socket
import sys
import tempfile

import classad2
import htcondor2

KINDS = ("Collector", "Master", "Negotiator", "Schedd", "Submitter", "Startd", "Accounting", "Generic")
_GET_PRIORITY = 451
_PRIVATE = re.compile(r"ClaimId|TransferKey|AdminCapability|HardwareAddress|^ServerTime$|^Env|Session", re.IGNORECASE)


def text_of(ad):
    return "".join(line + "\n" for line in ad.printOld().splitlines() if not _PRIVATE.search(line.partition(" ")[0]))


def texts(ads):
    return [text_of(ad) for ad in ads]


def endpoint(address):
    return address.strip("<>").partition("?")[0]


def location(address):
    return classad2.ClassAd({"MyAddress": address, "MyType": "Generic", "CondorVersion": htcondor2.version()})


def advertised(address, kinds):
    return {kind: texts(htcondor2.Collector(address).query(getattr(htcondor2.AdType, kind))) for kind in kinds}


def knobs(address):
    """A daemon lists only some of its defaults, and a prefixed knob only with its prefix."""
    where = location(address)
    listed = list(htcondor2.RemoteParam(where))
    names = {name.upper() for name in (*listed, *(name.rpartition(".")[2] for name in listed), *htcondor2.param)}
    values = {name: htcondor2.htcondor2_impl._remote_param_get(where._handle, name) for name in sorted(names - {""})}
    return {"listed": listed, "values": {name: value for name, value in values.items() if value != "Not defined"}}


def of_a_schedd(address):
    schedd = htcondor2.Schedd(location(address))
    found = {
        "ads": advertised(address, ["Schedd"]),
        "jobs": texts(schedd.query()),
        "clusters": texts(schedd.query("ProcId is undefined", opts=htcondor2.QueryOpt.IncludeClusterAd)),
        "history": texts(schedd.history("true", [])),
        "users": texts(schedd.queryUserAds()),
    }
    try:
        return {**found, "epochs": texts(schedd.jobEpochHistory("true", []))}
    except htcondor2.HTCondorException:  # It keeps none.
        return found


def of_a_negotiator(address):
    priorities = htcondor2.htcondor2_impl._negotiator_command_return(address, _GET_PRIORITY)
    return {"ads": advertised(address, ["Negotiator", "Accounting"]), "priorities": [text_of(priorities)]}


READERS = {
    "Collector": lambda address: {"ads": advertised(address, KINDS)},
    "Master": lambda address: {},
    "Negotiator": of_a_negotiator,
    "Schedd": of_a_schedd,
}


def read(kind, address, frozen=False, with_knobs=False):
    if frozen:
        return {"state": "frozen"}
    host, port = endpoint(address).split(":")
    try:
        socket.create_connection((host, port)).close()
    except ConnectionRefusedError:
        return {"state": "down"}
    try:
        return {"state": "up", **({"knobs": knobs(address)} if with_knobs else {}), **READERS[kind](address)}
    except htcondor2.HTCondorException as error:
        return {"state": "refusing", "error": str(error)}


def ping(address, level):
    """The reply, or else what the library logs about the refusal."""
    with tempfile.TemporaryFile("w+") as log:
        ours = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            htcondor2.param["TOOL_DEBUG"] = "D_SECURITY"
            htcondor2.enable_debug()
            reply = htcondor2.ping(location(address), level)
            names = ("AuthorizationSucceeded", "MyRemoteUserName", "RemoteVersion", "TrustDomain")
            return {"reply": {name: reply[name] for name in names if name in reply}}
        except htcondor2.HTCondorException:
            log.seek(0)
            return {"log": "".join(line for line in log if re.search("DENIED|fail|no auth", line, re.IGNORECASE))}
        finally:
            os.dup2(ours, 2)
            os.close(ours)


def main(collectors, frozen, known):
    daemons = {f"<{address}>": read("Collector", f"<{address}>") for address in collectors}
    for collector in list(daemons.values()):
        for kind in ("Master", "Negotiator", "Schedd"):
            for text in collector.get("ads", {}).get(kind, []):
                ad = classad2.parseOne(text, classad2.Parser.Old)
                if (address := ad["MyAddress"]) not in daemons:
                    is_frozen = kind in frozen or (kind == "Schedd" and ad["Name"] in frozen)
                    daemons[address] = read(kind, address, is_frozen, endpoint(address) not in known)
    # The knobs have taken a while.
    daemons.update({f"<{address}>": read("Collector", f"<{address}>") for address in collectors})
    for address, daemon in daemons.items():
        if daemon["state"] in ("up", "refusing"):
            daemon["pings"] = {level: ping(address, level) for level in ("READ", "WRITE", "ADMINISTRATOR")}
    return {endpoint(address): daemon for address, daemon in daemons.items()}


if __name__ == "__main__":
    json.dump(main(**json.load(sys.stdin)), sys.stdout)
