import { EVERYTHING } from "../../api/contexts";
import { status } from "../../api/status";
import { useStore } from "../../lib/store";
import { PageHeader } from "../../ui/basics";
import { FirstSteps } from "../../ui/first-steps";
import { SearchView } from "./view";

export function Search() {
  const isEmpty = Object.values(useStore(status)?.counts ?? {}).every((nodes) => !nodes);
  return (
    <>
      <PageHeader title="Search" about="Everything that you saw, copied, heard or noted." />
      {isEmpty ? <FirstSteps /> : <SearchView extent={EVERYTHING} />}
    </>
  );
}
