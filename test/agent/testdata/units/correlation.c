// Which of CUPTI's records are of launches that light timers have counted. Ids are in the order in which calls began.
#include "cupti/private.h"
#include "units.h"

static void note(uint32_t correlation) { gl_correlation_note(correlation, (struct origin){0}, (struct counted){0}); }

static void *note_and_end(void *correlation) {
  note(*(uint32_t *)correlation);
  return NULL;
}

static void note_on_new_thread(uint32_t correlation) {
  pthread_t thread;
  pthread_create(&thread, NULL, note_and_end, &correlation);
  pthread_join(thread, NULL);
}

static bool was_light(uint32_t correlation) {
  struct origin origin;
  return gl_correlation_take(correlation, &origin).light;
}

// Calls 100 and 101 were held up before their callbacks, while light timers counted on to 5000.
UNIT(callbacks_out_of_order) {
  EXPECT(!was_light(50));
  gl_correlation_leave_light();
  note(100);
  note_on_new_thread(101);
  note(100);  // a second launch of the same call of the runtime
  EXPECT(was_light(5000));

  note(5001);
  EXPECT(was_light(5000));
  EXPECT(!was_light(100));
  EXPECT(!was_light(5001));
  EXPECT(!was_light(5002));
}

UNIT(record_after_a_second_switch) {
  gl_correlation_leave_light();
  note(101);
  note(102);
  gl_correlation_leave_light();
  note(201);
  note(202);
  EXPECT(was_light(100));
  EXPECT(was_light(200));
  EXPECT(!was_light(102));
}

UNIT(entry_lost_before_a_switch) {
  const uint32_t more_than_fit = 300000;
  for (uint32_t correlation = 1; correlation <= more_than_fit; correlation++) note(correlation);
  gl_correlation_leave_light();

  int light = 0;
  for (uint32_t correlation = 1; correlation <= more_than_fit; correlation++) light += was_light(correlation);
  EXPECT_EQUAL("records taken for light ones", light, 0);
  EXPECT(was_light(more_than_fit + 1));
}
