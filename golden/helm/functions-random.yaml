---
# Source: calls/templates/calls.yaml
# list (randAlphaNum 40 | regexMatch "^[0-9A-Za-z]{40}$") (randAlpha 40 | regexMatch "^[A-Za-z]{40}$") (randNumeric 9 | regexMatch "^\\d{9}$")
#   []interface {}{true, true, true}
# list (randAscii 99 | regexMatch "^[ -~]{99}$") (randAlpha 0) (randAlpha -1) (randBytes 5 | b64dec | len) (randInt 4 5)
#   []interface {}{true, "", "", 5, 4}
# list (shuffle "aébc" | splitList "" | sortAlpha) (uuidv4 | regexMatch "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$")
#   []interface {}{[]string{"a", "b", "c", "é"}, true}
# list (htpasswd "baker" "flour" | trunc 13) (bcrypt "flour" | len) (genPrivateKey "ecdsa" | len) (genPrivateKey "ed25519" | len)
#   []interface {}{"baker:$2a$10$", 60, 227, 119}
# list (genCA "ca" 1 | typeOf) (genSignedCert "web" nil nil 1 (genCA "ca" 1) | kindOf) ((genSelfSignedCert "web" nil nil 1).Key | trunc 31)
#   []interface {}{"sprig.certificate", "struct", "-----BEGIN RSA PRIVATE KEY-----"}
# list ((genCAWithKey "ca" 1 (genPrivateKey "ecdsa")).Cert | trunc 27) ((genSelfSignedCertWithKey "web" nil nil 1 (genPrivateKey "ed25519")).Key | len)
#   []interface {}{"-----BEGIN CERTIFICATE-----", 119}
# (genSignedCertWithKey "web" (list "::1") (list "web") 1 (genCAWithKey "ca" 1 (genPrivateKey "ecdsa")) (genPrivateKey "ecdsa")).Key | len
#   227
# list (now | typeOf) (ago now) (durationRound now)
#   []interface {}{"time.Time", "0s", "0s"}
