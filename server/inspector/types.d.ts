// What the admin API gives; docs/admin.md describes it.

type Entity = { id: string; type: string; owner: number; properties: Record<string, unknown> };
type EntityPage = { matched: number; next: string | null; entities: Entity[] };
type SavedUser = { user: string; online: boolean | null; zone: string; entities: Entity[] };
type PropertyInfo = { name: string; type: string; audience: string; default: unknown };
type Schema = { properties: PropertyInfo[]; types: string[] };

type Dot = [id: string, x: number, y: number, type: string, owner: number];
type Cell = [column: number, row: number, count: number, type: string];
type Chart = { in_box: number; bounds: number[] | null; dots: Dot[]; cells: Cell[] };

type ServerStatus = {
  tick: number; tick_rate: number; entities: number; clients: number; bytes_sent: number; overruns: number;
  run: string; saving: boolean; obstacle: string; tick_ms: number[];
};
type Bandwidth = {
  tick: number; sampled_ticks: number; by_property: Record<string, number>; by_type: Record<string, number>;
};
type GameClient = {
  id: number; user: string | null; connected: boolean; round_trip_ms: number; loss: number; entities_in_view: number;
  bytes_sent: number;
};

type Query = Record<string, string | number>;
