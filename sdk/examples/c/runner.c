// A predicted player in C, on a network in memory with a round trip of 100 ms.

#include <stdio.h>
#include <stdlib.h>

#include <tandem/tandem.h>

static tandem_context* context;
static tandem_property x;

static void must(tandem_status status) {
  if (status == TANDEM_OK) return;
  fprintf(stderr, "%s\n", tandem_last_error(context));
  exit(1);
}

static void run(void* user, const tandem_step* step) {
  tandem_value at;
  (void)user;
  must(tandem_get(context, step->world, step->entity, x, &at));
  if (step->input[0].as.boolean) at.as.float64 += 5 * step->seconds;
  must(tandem_set(context, step->world, step->entity, x, &at));
}

static void serve(tandem_handle server, tandem_handle inputs) {
  const tandem_notice* notices;
  size_t count;
  must(tandem_poll(context, server, &notices, &count));
  for (size_t i = 0; i < count; ++i) {
    const tandem_field start = {"x", {.kind = TANDEM_DOUBLE}};
    tandem_entity runner;
    if (notices[i].type != TANDEM_ON_CONNECTED) continue;
    must(tandem_create(context, server, "runner", &start, 1, &runner));
    must(tandem_inputs_give(context, inputs, runner, notices[i].client));
  }
  must(tandem_inputs_apply(context, inputs, NULL, NULL));
  must(tandem_server_tick(context, server));
}

int main(void) {
  tandem_handle schema;
  tandem_handle network;
  tandem_handle controls;
  context = tandem_open(TANDEM_ABI_VERSION);
  must(tandem_schema_create(context, &schema));
  must(tandem_schema_add(context, schema, &(tandem_property_info){.name = "x", .kind = TANDEM_DOUBLE}, &x));
  must(tandem_network_create(context, 50, 0, &network));

  const tandem_input_field key = {.default_value = {.kind = TANDEM_BOOL}};
  const tandem_controls_info info = {.name = "runner", .fields = &key, .field_count = 1, .step = run};
  must(tandem_controls_create(context, schema, &info, &controls));

  tandem_handle server;
  tandem_handle inputs;
  must(tandem_server_create(context, schema, &(tandem_server_options){.network = network}, &server));
  must(tandem_inputs_create(context, server, controls, NULL, 0, &inputs));
  must(tandem_server_listen(context, server, "127.0.0.1:7777", NULL));

  tandem_handle client;
  tandem_handle prediction;
  tandem_handle view;
  must(tandem_client_create(context, schema, &(tandem_client_options){.network = network}, &client));
  must(tandem_client_connect(context, client, "127.0.0.1:7777", NULL));
  must(tandem_prediction_create(context, client, controls, NULL, 0, &prediction));
  must(tandem_prediction_smooth(context, prediction, x, NULL));
  must(tandem_view_create(context, client, NULL, 0, &view));
  must(tandem_view_add(context, view, x, NULL));
  must(tandem_view_add_prediction(context, view, prediction));

  for (int frame = 0; frame <= 90; ++frame) {
    const tandem_value input = {.kind = TANDEM_BOOL, .as.boolean = frame == 90};
    tandem_entity me;
    tandem_value drawn;
    serve(server, inputs);
    must(tandem_network_advance(context, network, 33));

    must(tandem_poll(context, client, NULL, NULL));
    must(tandem_prediction_update(context, prediction, &input, 1, view, &me));
    must(tandem_poll(context, view, NULL, NULL));
    if (me != 0) must(tandem_get(context, view, me, x, &drawn));
    if (me != 0 && frame >= 89) printf("the runner %s\n", drawn.as.float64 > 0 ? "moves at once" : "stands");
  }
  tandem_close(context);
  return 0;
}

// Output:
// the runner stands
// the runner moves at once
