"""Usage: orders.py PORT_FILE POSTERN_URL ISSUER_URL SECRET

An order API on FastAPI. It asks issuer.js about each bearer token, and checks `Postern-Caller` with PyJWT.
Listens as scripted.py does. /tokens gives the bearer token of each call so far, with whether it was active.
"""

import hashlib
import sys
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import httpx
import jwt
from fastapi import Depends, FastAPI, Form, Header, HTTPException, UploadFile
from fastapi.responses import FileResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import AfterValidator
from scripted import serve


def served(city: str) -> str:
    if city != "Lisbon":
        raise ValueError("we deliver only to Lisbon")
    return city


def application(folder: Path, postern_url: str, issuer_url: str, secret: str, url: str) -> FastAPI:
    issuer = httpx.Client(base_url=issuer_url, auth=("orders-api", quote(secret)), trust_env=False)
    keys = jwt.PyJWKSet.from_dict(httpx.get(f"{postern_url}/a2a/.well-known/jwks.json", trust_env=False).json())
    tokens: list[tuple[str, bool]] = []
    invoice = folder / "invoice.pdf"
    invoice.write_bytes(b"%PDF" + bytes(range(256)))

    def signed_in(bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]) -> None:
        token = issuer.post("/token/introspection", data={"token": bearer.credentials}).raise_for_status().json()
        tokens.append((bearer.credentials, token["active"]))
        if not token["active"] or token.get("scope") != "orders":
            raise HTTPException(401, headers={"WWW-Authenticate": 'Bearer error="invalid_token"'})

    app = FastAPI(dependencies=[Depends(signed_in)], generate_unique_id_function=lambda route: route.name)

    @app.get("/caller")
    def get_caller(postern_caller: Annotated[str, Header()]) -> dict[str, Any]:
        header = jwt.get_unverified_header(postern_caller)
        claims = jwt.decode(postern_caller, keys[header["kid"]], ["ES256"], audience=url, issuer=postern_url)
        return claims | {"typ": header["typ"]}

    # The document cannot express this check, so Postern cannot make it first.
    @app.get("/delivery")
    def get_delivery(city: Annotated[str, AfterValidator(served)]) -> dict[str, str]:
        return {"city": city}

    @app.get("/invoices/{name}", response_class=FileResponse)
    def get_invoice(name: str) -> FileResponse:
        return FileResponse(invoice, filename=name)

    @app.post("/orders/{order}/papers")
    def add_paper(order: int, paper: UploadFile, note: Annotated[str, Form()]) -> dict[str, Any]:
        digest = hashlib.sha256(paper.file.read()).hexdigest()
        return {"order": order, "note": note, "name": paper.filename, "type": paper.content_type, "sha256": digest}

    records = FastAPI()
    records.get("/")(lambda: tokens)
    app.mount("/tokens", records)
    return app


if __name__ == "__main__":
    if len(sys.argv) != 5:
        sys.exit(__doc__)
    port_file = Path(sys.argv[1])
    serve(partial(application, port_file.parent, *sys.argv[2:]), port_file)
