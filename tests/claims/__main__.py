import sys

from claims import draws, false_claims

count, seed = int(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 0
false = refused = 0
for lab, settings in draws(count, seed):
    faults = false_claims(lab, settings)
    refused, false = refused + (faults is None), false + bool(faults)
    moved = {
        name: value for name, value in settings.values().items() if value != settings.controls[name].default
    }
    for fault in faults or ():
        print(f"/{lab.name} {moved} {[*map(tuple, settings.changes)]}\n    {fault}", flush=True)
print(f"{count} draws: {refused} refused, {false} with a false claim.")
sys.exit(bool(false))
