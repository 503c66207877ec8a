"""The cost of a million warm exchanges. It leaves out the worker's share, storage, logs, transfer and the model."""

import math

from bench.measure import Figures
from rig.runtime import MEMORY_MB

# List prices in US dollars: us-east-1, x86-64, on demand, with no free tier.
GATEWAY_PER_MILLION = 3.50
LAMBDA_PER_MILLION = 0.20
LAMBDA_PER_GB_SECOND = 0.0000166667
READ_UNITS_PER_MILLION = 0.125
WRITE_UNITS_PER_MILLION = 0.625
KMS_SIGN_PER_MILLION = 15.00
KMS_OTHER_PER_MILLION = 3.00
# Lambda gives one vCPU at this size, and a share of one below it.
MB_PER_VCPU = 1769
# Assumed, since loopback says nothing of AWS's latency.
DYNAMODB_MS, KMS_MS = 5, 10

STATED = (
    f"Per million: API Gateway ${GATEWAY_PER_MILLION:.2f}, Lambda ${LAMBDA_PER_MILLION:.2f}, read units "
    f"${READ_UNITS_PER_MILLION}, write units ${WRITE_UNITS_PER_MILLION}, KMS signatures ${KMS_SIGN_PER_MILLION:.2f}. "
    f"A GB-second is ${LAMBDA_PER_GB_SECOND:.10f}. Billed time is the CPU at the share that {MEMORY_MB} MB gets, "
    f"plus an assumed {DYNAMODB_MS} ms for each DynamoDB round trip and {KMS_MS} ms for each KMS call."
)


def per_million(figures: Figures) -> dict[str, float]:
    usage, kms_calls = figures.usage(), figures.kms_calls()
    cpu_ms = figures.warm_cpu_ms.median() * MB_PER_VCPU / MEMORY_MB
    billed_ms = math.ceil(cpu_ms + figures.round_trips * DYNAMODB_MS + len(kms_calls) * KMS_MS)
    return {
        "API Gateway": GATEWAY_PER_MILLION if figures.case.function != "worker" else 0,
        "Lambda": LAMBDA_PER_MILLION + billed_ms * 1000 * MEMORY_MB / 1024 * LAMBDA_PER_GB_SECOND,
        "DynamoDB": usage.read_units * READ_UNITS_PER_MILLION + usage.write_units * WRITE_UNITS_PER_MILLION,
        "KMS": sum(KMS_SIGN_PER_MILLION if call.action == "Sign" else KMS_OTHER_PER_MILLION for call in kms_calls),
    }
