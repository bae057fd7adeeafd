#include "core/security/diagnosis.h"

#include "core/error.h"

#include <openssl/x509_vfy.h>
#include <string.h>

static const weir_diagnosis wrong_name = {
    "has a certificate for another host name",
    "Use a name that the certificate has, both in kafka.bootstrap.servers and in the broker's advertised.listeners",
    false};
static const weir_diagnosis out_of_date = {"has a certificate that has expired or is not valid yet",
                                           "Renew the certificate, or correct this machine's clock", false};
static const weir_diagnosis untrusted = {
    "has a certificate from an authority that Weir does not trust",
    "Put that authority's root certificate in a store, and name the store in kafka.ssl.truststore.location", false};
static const weir_diagnosis unwelcome = {"does not accept Weir's certificate, or wants one",
                                         "Name a store in kafka.ssl.keystore.location whose certificate is valid, and "
                                         "from an authority that the broker trusts",
                                         false};
static const weir_diagnosis wrong_mechanism = {"does not offer this SASL mechanism",
                                               "Set kafka.sasl.mechanism to one that it offers", false};
static const weir_diagnosis no_token = {
    "needs a token, and the token endpoint gave none",
    "Check kafka.sasl.oauthbearer.token.endpoint.url, kafka.https.ca.location, and the client's id and secret", true};
static const weir_diagnosis wrong_token = {
    "refused the token", "Check its scope, and the issuer and audience that the broker expects", false};
static const weir_diagnosis wrong_password = {
    "refused the user name or password",
    "Correct them in kafka.sasl.jaas.config, or in kafka.sasl.username and kafka.sasl.password", false};

/* The first that matches counts. A broker that merely went away in the midst of a log-in has refused nothing. */
static const struct {
    const char *sign;
    const weir_diagnosis *diagnosis;
} signs[] = {
    {"Failed to acquire SASL OAUTHBEARER token", &no_token},
    {"Local: ", NULL},
    {"certificate verify failed", &untrusted},
    {"alert certificate", &unwelcome},
    {"alert bad certificate", &unwelcome},
    {"alert unknown ca", &unwelcome},
    {"Unsupported SASL mechanism", &wrong_mechanism},
    {"SASL authentication error: {", &wrong_token},
    {"SASL OAUTHBEARER authentication failed", &wrong_token},
    {"SASL authentication error", &wrong_password},
};

static const weir_diagnosis *of_certificate(int verdict)
{
    if (verdict == X509_V_ERR_HOSTNAME_MISMATCH || verdict == X509_V_ERR_IP_ADDRESS_MISMATCH)
        return &wrong_name;
    return verdict == X509_V_ERR_CERT_HAS_EXPIRED || verdict == X509_V_ERR_CERT_NOT_YET_VALID ? &out_of_date
                                                                                              : &untrusted;
}

const weir_diagnosis *weir_diagnose_connection(const char *reason, int verdict)
{
    for (size_t i = 0; i < WEIR_COUNT(signs); i++)
        if (strstr(reason, signs[i].sign))
            return signs[i].diagnosis == &untrusted ? of_certificate(verdict) : signs[i].diagnosis;
    return NULL;
}

const char *weir_advice_on_rights(rd_kafka_resp_err_t code)
{
    switch (code) {
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
        return "Grant Weir's account Read on the topic, and Write if it sends to it";
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
        return "Grant Weir's account Read on the group";
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
        return "Grant Weir's account Write on the transactional id";
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
        return "Grant Weir's account Write on the topics that it sends to";
    default:
        return NULL;
    }
}
