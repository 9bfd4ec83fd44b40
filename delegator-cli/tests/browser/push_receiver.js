// What a browser and a push service do with a push, written from RFC 8291 and RFC 8292 with WebCrypto, so
// that it shares no code with the hub.

const utf8 = (text) => new TextEncoder().encode(text);
const decode = (text) =>
  Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (one) => one.charCodeAt(0));
const encode = (bytes) =>
  btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");

async function hkdf(salt, secret, info, bytes) {
  const key = await crypto.subtle.importKey("raw", secret, "HKDF", false, ["deriveBits"]);
  return crypto.subtle.deriveBits({ name: "HKDF", hash: "SHA-256", salt, info }, key, bytes * 8);
}

window.openPush = async (sent, publicKey, privateKey, auth) => {
  const [message, own] = [typeof sent === "string" ? decode(sent) : new Uint8Array(sent), decode(publicKey)];
  const [salt, senderKey, sealed] = [message.slice(0, 16), message.slice(21, 86), message.slice(86)];
  const curve = { name: "ECDH", namedCurve: "P-256" };
  const jwk = {
    kty: "EC",
    crv: "P-256",
    d: privateKey,
    x: encode(own.slice(1, 33)),
    y: encode(own.slice(33)),
  };
  const shared = await crypto.subtle.deriveBits(
    { name: "ECDH", public: await crypto.subtle.importKey("raw", senderKey, curve, false, []) },
    await crypto.subtle.importKey("jwk", jwk, curve, false, ["deriveBits"]),
    256,
  );
  const secret = await hkdf(
    decode(auth),
    shared,
    new Uint8Array([...utf8("WebPush: info\0"), ...own, ...senderKey]),
    32,
  );
  const key = await hkdf(salt, secret, utf8("Content-Encoding: aes128gcm\0"), 16);
  const iv = await hkdf(salt, secret, utf8("Content-Encoding: nonce\0"), 12);
  const aes = await crypto.subtle.importKey("raw", key, "AES-GCM", false, ["decrypt"]);
  const padded = new Uint8Array(await crypto.subtle.decrypt({ name: "AES-GCM", iv }, aes, sealed));
  return {
    sizes: [...message.slice(16, 21)],
    delimiter: padded.at(-1),
    text: new TextDecoder().decode(padded.slice(0, -1)),
  };
};

// Gives the claims of an Authorization header, if the key that the browser subscribed with has signed them.
window.verifyPush = async (authorization, subscribedKey) => {
  const [, head, claims, signature, key] = /^vapid t=(.+)\.(.+)\.(.+), k=(.+)$/.exec(authorization);
  const signer = await crypto.subtle.importKey(
    "raw",
    decode(subscribedKey),
    { name: "ECDSA", namedCurve: "P-256" },
    false,
    ["verify"],
  );
  const isSigned = await crypto.subtle.verify(
    { name: "ECDSA", hash: "SHA-256" },
    signer,
    decode(signature),
    utf8(`${head}.${claims}`),
  );
  return isSigned && key === subscribedKey && JSON.parse(new TextDecoder().decode(decode(claims)));
};
