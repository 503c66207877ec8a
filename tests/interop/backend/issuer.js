// Usage: issuer.js PORT_FILE SECRET
//
// An OAuth server: oidc-provider, with nothing but settings. `postern` may get and revoke tokens, and `orders-api`
// may ask about them. Both have the secret SECRET.

import Provider from "oidc-provider";
import { listen } from "./listen.js";

const client = { client_secret: process.argv[3], redirect_uris: [], response_types: [] };

const settings = {
  clients: [
    { ...client, client_id: "postern", grant_types: ["client_credentials"], scope: "orders" },
    { ...client, client_id: "orders-api", grant_types: [] },
  ],
  scopes: ["orders"],
  ttl: { ClientCredentials: 600 },
  features: {
    clientCredentials: { enabled: true },
    devInteractions: { enabled: false },
    introspection: { enabled: true, allowedPolicy: (_context, { clientId }) => clientId === "orders-api" },
    revocation: { enabled: true },
  },
};

await listen((url) => new Provider(url, settings).callback());
