"""`make bench`: the functions and the peer, in one run, on one Runtime API stand-in and one database.

Each round starts a new process for every case in turn, so a busy moment falls on all of them alike. DynamoDB
and KMS are behind TLS, so a cold start loads the system's roots and shakes hands. The shop's API, the model,
the issuer and the bidder are plain HTTP. The binaries are in the page cache, and Lambda's own start is not counted.
"""
