// The one subscriber to callbacks.
#include "cupti.h"

enum { MOST_IDS = 1024, DRIVER_13_2 = 13020 };

static struct CUpti_Subscriber_st {
  bool subscribed;
  CUpti_CallbackFunc callback;  // it may be null
  void *data;
  bool enabled[CUPTI_CB_DOMAIN_SIZE][MOST_IDS];
} subscriber;

CUptiResult subscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data) {
  if (!handle) return CUPTI_ERROR_INVALID_PARAMETER;
  if (subscriber.subscribed) return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
  subscriber.subscribed = true;
  subscriber.callback = callback;
  subscriber.data = data;
  *handle = &subscriber;
  start_thread_once();
  return CUPTI_SUCCESS;
}

CUptiResult check_subscriber(CUpti_SubscriberHandle handle) {
  return handle == &subscriber && subscriber.subscribed ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

void call_subscriber(unsigned domain, uint32_t id, const void *info) {
  const CUpti_CallbackFunc callback = subscriber.callback;
  void *data = subscriber.data;
  if (callback && subscriber.enabled[domain][id]) OUTSIDE_LOCK(callback(data, domain, id, info));
}

void reset_subscriber(void) { memset(&subscriber, 0, sizeof subscriber); }

static CUptiResult check_domain(unsigned domain) {
  return domain > 0 && domain < CUPTI_CB_DOMAIN_SIZE ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

// CUPTI refuses the id of a call that is newer than itself or than the driver.
static bool is_known(uint32_t id) {
  if (id == CUPTI_DRIVER_TRACE_CBID_cuGraphLaunchWithArguments) {
    return version() >= VERSION_13_2 && fake_driver_version() >= DRIVER_13_2;
  }
  return id > 0 && id < MOST_IDS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback, void *data) {
  ENTER();
  return subscribe(handle, callback, data);
}

CUptiResult cuptiUnsubscribe(CUpti_SubscriberHandle handle) {
  ENTER();
  TRY(check_subscriber(handle));
  reset_subscriber();
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t on, CUpti_SubscriberHandle handle, unsigned domain, uint32_t id) {
  ENTER();
  TRY(check_subscriber(handle));
  TRY(check_domain(domain));
  if (!is_known(id)) return CUPTI_ERROR_INVALID_PARAMETER;
  subscriber.enabled[domain][id] = on != 0;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableDomain(uint32_t on, CUpti_SubscriberHandle handle, unsigned domain) {
  ENTER();
  TRY(check_subscriber(handle));
  TRY(check_domain(domain));
  memset(subscriber.enabled[domain], on != 0, sizeof subscriber.enabled[domain]);
  return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableAllDomains(uint32_t on, CUpti_SubscriberHandle handle) {
  ENTER();
  TRY(check_subscriber(handle));
  memset(subscriber.enabled, on != 0, sizeof subscriber.enabled);
  return CUPTI_SUCCESS;
}
