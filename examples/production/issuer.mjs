// Stands in for your identity provider: it publishes a public key on loopback and signs tokens with the private one.
import { once } from "node:events";
import { createServer } from "node:http";
import { SignJWT, exportJWK, generateKeyPair } from "jose";

export async function startIssuer(audience, port = 0) {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const keySet = { keys: [await exportJWK(publicKey)] };
  const server = createServer((_request, response) => response.end(JSON.stringify(keySet)));
  await once(server.listen(port, "127.0.0.1"), "listening");
  const issuer = `http://127.0.0.1:${server.address().port}`;
  return {
    auth: { issuer, audience, jwks: `${issuer}/jwks` },
    keySet,
    token: (claims) =>
      new SignJWT({ iss: issuer, aud: audience, exp: Math.floor(Date.now() / 1000) + 3600, ...claims })
        .setProtectedHeader({ alg: "ES256" })
        .sign(privateKey),
    close: () => new Promise((closed) => server.close(closed).closeAllConnections()),
  };
}
