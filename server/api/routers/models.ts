import { mutationOf, procedure, router } from "@/server/api/trpc";
import { setLimits } from "@/server/models/model-limits";
import {
  getModelSettings,
  listModelChoices,
  removePrice,
  setAlias,
  setDefaultModel,
  setPrice,
} from "@/server/models/model-settings";
import {
  removeProvider,
  saveServer,
  setProviderCeiling,
  setProviderKey,
} from "@/server/models/provider-settings";
import { setPriceList } from "@/server/models/refresh-prices";
import { testModel } from "@/server/spend/test-model";

export const modelsRouter = router({
  choices: procedure.query(({ ctx }) => listModelChoices(ctx)),
  settings: procedure.query(({ ctx }) => getModelSettings(ctx)),
  setDefault: mutationOf(setDefaultModel),
  setAlias: mutationOf(setAlias),
  setPrice: mutationOf(setPrice),
  removePrice: mutationOf(removePrice),
  setPriceList: mutationOf(setPriceList),
  setLimits: mutationOf(setLimits),
  setKey: mutationOf(setProviderKey),
  saveServer: mutationOf(saveServer),
  removeProvider: mutationOf(removeProvider),
  setCeiling: mutationOf(setProviderCeiling),
  test: mutationOf(testModel),
});
